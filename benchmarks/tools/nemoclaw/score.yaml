title: NemoClaw `6f5578322`
built-by-hand: nemoclaw
bugs:
- findings: [nemoclaw/power-cut-after-destroy]
  harm: A power cut after `destroy` empties the registry
  confirmed: '`writeConfigFile` renames without a sync'
- findings: [nemoclaw/status-keeps-a-corrupt-registry]
  harm: '`status` writes over a damaged registry'
  confirmed: '`readConfigFile` takes a parse error for an empty registry'
- findings: [status-2ebc7e2c]
  harm: '`connect` waits two minutes for a dead sandbox, and shows a date as its status'
  confirmed: '`parseSandboxStatus` reads the second column, and OpenShell puts the phase last'
- findings: [census-91e02d9d, census-8c8426f6]
  harm: After a reboot, `destroy` exits 0 and leaves the container, if OpenShell has forgotten it
  confirmed: '`destroy.ts` takes "not found" for gone, and never asks Docker'
- findings: [unsynced-00440430]
  harm: A power cut brings back a destroyed sandbox's onboarding record, from which `list` registers it again
  confirmed: '`saveSession` renames without a sync'
