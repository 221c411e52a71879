"""The hosts that are made for one scenario: `isolated` and `container`."""
