"""The numbers: `changes` alters rows, `simulation` predicts them, `support` checks them and `appraisal` ranks."""
