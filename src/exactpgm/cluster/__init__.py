"""Work spread over processes or machines, and kept so that a killed run can go on."""
