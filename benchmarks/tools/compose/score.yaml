title: Compose 1.29.2
