title: Vagrant 2.3.4
bugs:
- findings: [vagrant/first-machine-then-power-cut]
  harm: A power cut empties the machine index, after which `status` and `up` fail
  confirmed: '`unlocked_save` in `machine_index.rb` never syncs'
- findings: [vagrant/killed-while-saving-the-index]
  harm: A kill while the index is saved loses every machine's entry
  confirmed: The same code writes in place
- findings: [vagrant/second-machine-then-power-cut, finished-7a6ec18e, unsynced-7b7e3d52]
  harm: A power cut empties a new machine's files, so the next `up` fails or makes another container
  confirmed: '`id=` in `machine.rb` never syncs'
- findings: [vagrant/interrupted-create, works-03f88075]
  harm: An `up` that is killed, or that loses Docker's answer, leaks its container
  confirmed: '`create.rb` records the id only afterwards'
- findings: [vagrant/status-with-engine-hung]
  harm: '`status` goes on waiting for a hung engine'
  confirmed: '`driver.rb` runs `docker ps` with no limit'
- findings: [unsynced-7b7e3d52, neighbour-f6d3512a]
  harm: A power cut after its first use empties `setup_version`, and every command then fails
  confirmed: '`setup_home_path` never syncs it, and refuses an empty one'
- findings: [finished-cd0a4f2c]
  harm: A power cut after its first use empties the default SSH key for good
  confirmed: '`copy_insecure_private_key` never syncs, and keeps any file that is there'
