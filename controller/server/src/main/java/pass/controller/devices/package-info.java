/** The devices: who they are, whether they are connected, and how far they have come. */
package pass.controller.devices;
