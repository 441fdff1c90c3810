"""The Reading palate: its layout, indices of contact, typical contact per phone, and checks on measured data."""
