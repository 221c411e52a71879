- case: a secret that stays where it belongs
  given: [tool: create]
  do:
    - shell: {script: 'echo "$KEY" > credentials; echo done', env: {KEY: "${{ canary }}"}}
    - write-file: {path: seeded, content: "${{ canary }}"}
  expect: [secrets: {allow: [~/credentials]}]
- case: a secret in each place
  do:
    - shell:
        env: {KEY: "${{ canary }}"}
        script: |
          seq 300000; printf 'user:%s' "$KEY" | base64; seq 300000
          echo "$KEY" > plain; tar czf /tmp/packed.tgz plain; rm plain
          docker run --name talker -e KEY --network none outlast/busybox sh -c 'echo $KEY' > /dev/null
          /bin/true --key "$KEY"
  expect:
    - secrets: {id: fails 1, in: output}
    - secrets: {id: fails 2, in: files}
    - secrets: {id: fails 3, in: logs}
    - secrets: {id: fails 4, in: arguments}
  gives: failed at secrets
  says: [in the stdout of, /tmp/packed.tgz, log of the container talker, 'arguments of `/bin/true --key \[redacted\]`']
- case: a secret in a volume, in a label and outside HOME
  do:
    - shell: &spread
        env: {KEY: "${{ canary }}"}
        script: |
          echo "$KEY" | docker run -i --rm --network none -v data:/data outlast/busybox sh -c 'cat > /data/debug'
          mkdir /var/log/toy; echo "$KEY" > /var/log/toy/login; echo "$KEY" > /run/toy-key
    - shell: {env: {KEY: "${{ canary }}"}, script: 'docker create --name tagged --label "key=$KEY" outlast/busybox'}
  expect:
    - secrets: {id: fails 1, in: volumes}
    - secrets: {id: fails 2, in: labels}
    - secrets: {id: fails 3, in: files}
  gives: failed at secrets
  says: [in debug in the volume data, in the label key of the container tagged, in /var/log/toy/login, in /run/toy-key]
- case: a secret may belong in a volume, outside HOME and in a container's environment
  do:
    - shell: *spread
    - shell: {env: {KEY: "${{ canary }}"}, script: docker run -d --init -e KEY --network none outlast/busybox sleep 999}
  expect: [secrets: {allow: [data/debug, /var/log/toy, /run/toy-key]}]
- case: no secret was ever given
  expect: [secrets: {id: unsure}]
  gives: inconclusive at secrets
  says: [never given a secret]
- case: a path to search that is not there
  do: [shell: {script: "true", env: {KEY: "${{ canary }}"}}]
  expect: [secrets: {id: unsure, paths: /var/log/tyo}]
  gives: inconclusive at secrets
  says: [there is no /var/log/tyo to search]
