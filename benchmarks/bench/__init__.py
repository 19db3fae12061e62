"""Times rbfsvm beside its peers, in one run."""
