title: Vagrant 2.3.4
