"""The slot-head tracker."""
