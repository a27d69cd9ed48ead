"""What is done to a panel: compiling, editing, predicting, sharing and forgetting."""
