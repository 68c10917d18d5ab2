"""What server and agent share, and nothing secret: the MDP type, planners, wire stubs and file formats."""
