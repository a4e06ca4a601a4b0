"""What to do about findings: plans, commands, constraints and the versions that go together."""
