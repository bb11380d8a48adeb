"""What every request passes through: guards, errors, metrics and JSON."""
