"""What people see of the guards: the shapes, how they are filled, and what they call for."""
