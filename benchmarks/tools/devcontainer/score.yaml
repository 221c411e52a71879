title: devcontainer CLI 0.91.0
