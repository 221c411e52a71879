title: Supervisor 4.2.5
bugs:
- findings: [tool-3b7c771f]
  harm: '`supervisorctl status` goes on waiting for a frozen daemon'
  confirmed: Its socket has no time limit
