/**
 * Questions about policies that change nothing. The {@code Tracer} asks the agent about one flow,
 * and the {@code Replayer} a confined engine about an {@code Upload}, in the {@code Turns} that
 * tenants take. Both see only the {@code Documents} that the caller may know of.
 */
package pass.controller.whatif;
