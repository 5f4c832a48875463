"""The controller, the agent and the engine together, in the lab of tests.live."""
