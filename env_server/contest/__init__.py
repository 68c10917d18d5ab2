"""Classroom competitions: the same service and simulator, with runs that are rationed, stored and scored."""
