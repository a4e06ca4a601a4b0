"""The lab: proves records by running them in throwaway environments."""
