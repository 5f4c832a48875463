/** --backup and --restore. A backup holds rows, so it fits SQLite and PostgreSQL alike. */
package pass.controller.backup;
