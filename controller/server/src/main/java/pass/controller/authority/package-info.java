/** The certificate authority that controller and devices trust each other by. */
package pass.controller.authority;
