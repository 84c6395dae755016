"""A stand-in for a Torque or OpenPBS server and its commands. It shares no code with the collection.

test_contract.py in tests/integration/pbs holds it to the calls in recorded/, which were made on real servers.
"""
