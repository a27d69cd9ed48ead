"""What every command that writes personas or predicts has in common: its program, its spending, its checkpoints."""
