/**
 * Makes the captures on which the engine is calibrated. A {@link pass.controller.traffic.Mix}
 * interleaves talks, each of which puts one flow's frames on the wire, a pcap file. Nothing is
 * sent.
 */
package pass.controller.traffic;
