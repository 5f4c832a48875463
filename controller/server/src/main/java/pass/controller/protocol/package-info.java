/** The codec of the PASS protocol, which protocol/southbound.md specifies. */
package pass.controller.protocol;
