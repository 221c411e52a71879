title: distrobox 1.4.2
