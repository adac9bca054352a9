"""Which labels trained which model, from the workspace, Git, DVC and the journal."""
