"""Whole jobs, callable from Python. Each command of the command line calls one."""
