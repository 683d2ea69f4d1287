"""The sections that ship with reportgen. They use only its public names."""
