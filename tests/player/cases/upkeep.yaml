- case: logs that are begun, appended to and rotated are no change
  profile: {ignore: []}
  given: [shell: 'mkdir -p .toy/old; cd .toy; date -Is | tee toy.log old/x.log; date -Is > audit']
  do: [shell: 'cd .toy; date -Is >> toy.log; date -Is >> audit; gzip old/x.log; mkdir logs; date -Is > logs/today']
  expect: [unchanged]
- case: a log that is wiped is a change, and so is data that is appended to
  profile: {ignore: []}
  given: [shell: 'mkdir .toy; cd .toy; echo a | tee toy.log names']
  do: [shell: 'cd .toy; : > toy.log; echo b >> names']
  expect: [unchanged: {id: fails}]
  gives: failed at unchanged
  says: [2 things changed]
- case: a command that changes a running service's volume
  given:
    - run: docker run -d --init --network none --name box -v data:/data outlast/busybox sleep 999
    - run: docker exec box sh -c "echo 1 > /data/db"
  do: [run: docker exec box sh -c "rm /data/db; echo 1 > /data/new; date -Iseconds > /data/app.log"]
  expect: [unchanged: {id: fails}, unchanged: {parts: [volumes, containers], ignore: data}]
  gives: failed at unchanged
  says: ["2 things changed, starting with the file data/db"]
- case: a service that writes to its own volume
  given:
    - shell: |
        docker run -d --init --network none --name box -v data:/data outlast/busybox \
          sh -c 'while sleep 0.1; do n=$((n + 1)); echo $n > /data/beat; done'
  do: [run: docker exec box sleep 0.3]
  expect: [unchanged: volumes]
  says: [a service writes to the volume data by itself]

- case: a rotated log and data that has moved are not lost
  profile: {ignore: []}
  given:
    - run: docker run -d --init --network none --label toy=${{ name }} --name box -v data:/data outlast/busybox sleep 999
    - run: docker exec box sh -c "echo first record > /data/part-1; echo second record > /data/part-2"
    - shell: mkdir .toy; cd .toy; echo started > toy.log; echo settings > config
  do:
    - run: docker exec box sh -c "cd /data; cat part-* > whole; rm part-*"
    - shell: cd .toy; gzip < toy.log > toy.log.1.gz; rm toy.log; mkdir v2; mv config v2/settings
  expect: [nothing-lost]
- case: a numbered file that gives way to the next may have been compacted
  given: [shell: mkdir .toy; head -c 99 /dev/urandom > .toy/0001.ldb]
  do: [shell: rm .toy/0001.ldb; head -c 99 /dev/urandom > .toy/0002.ldb]
  expect: [nothing-lost: {id: unsure}]
  gives: inconclusive at nothing-lost
  says: ['0001.ldb is gone, and Outlast cannot tell']
