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
