"""What is built on the two verbs: the commands, simulation, the explorer and CCOBRA."""
