"""Profiles, manifests and catalogues: reading them, checking them and finding them."""
