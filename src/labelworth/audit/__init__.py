"""Which labels are wrong, and their repair, as functions of labels and out-of-fold predictions."""
