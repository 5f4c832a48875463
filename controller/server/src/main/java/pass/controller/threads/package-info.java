/** Work in the background. */
package pass.controller.threads;
