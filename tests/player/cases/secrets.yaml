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
- case: no secret was ever given
  expect: [secrets: {id: unsure}]
  gives: inconclusive at secrets
  says: [never given a secret]
- case: a path to search that is not there
  do: [shell: {script: "true", env: {KEY: "${{ canary }}"}}]
  expect: [secrets: {id: unsure, paths: /var/log/tyo}]
  gives: inconclusive at secrets
  says: [there is no /var/log/tyo to search]
