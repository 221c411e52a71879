title: Supervisor 4.2.5
