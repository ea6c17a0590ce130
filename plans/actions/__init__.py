"""The only code that writes. Each action checks permission, makes its change and records its event."""
