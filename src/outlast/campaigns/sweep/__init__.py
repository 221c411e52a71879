"""Finding crash bugs from a profile alone: record a verb, inject a fault at each point, replay what fails."""
