"""The Python twin of each command. `narriva` exports them."""
