title: Vagrant 2.3.4
bugs:
- findings: [vagrant/first-machine-then-power-cut]
  harm: A power cut empties the machine index, after which `status` and `up` fail
  confirmed: '`unlocked_save` in `machine_index.rb` never syncs'
- findings: [vagrant/killed-while-saving-the-index]
  harm: A kill while the index is saved loses every machine's entry
  confirmed: The same code writes in place
- findings: [vagrant/second-machine-then-power-cut]
  harm: A power cut loses a machine's container, since the next `up` makes another
  confirmed: '`id=` in `machine.rb` never syncs'
- findings: [vagrant/interrupted-create]
  harm: A killed `up` leaks its container
  confirmed: '`create.rb` records the id only afterwards'
- findings: [vagrant/status-with-engine-hung]
  harm: '`status` goes on waiting for a hung engine'
  confirmed: '`driver.rb` runs `docker ps` with no limit'
