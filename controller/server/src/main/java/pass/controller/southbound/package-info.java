/**
 * The server that agents connect to.
 *
 * <p>{@code Server} accepts a connection, {@code Strangers} bounds it until it is known, and {@code
 * Greeting} enrols it or starts its {@code Session}. That pushes what changes in the {@code Mirror}
 * of the desired state, streams rule text, and takes in alerts and counters. A session's state
 * belongs to its event loop, and whatever may block runs elsewhere.
 */
package pass.controller.southbound;
