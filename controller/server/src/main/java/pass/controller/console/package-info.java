/** Serves the console's files. The console itself is a client of the API like any other. */
package pass.controller.console;
