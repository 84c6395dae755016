"""Throwaway Debian hosts with a real systemd and sshd, for the demo, molecule, the tests and the benchmarks."""
