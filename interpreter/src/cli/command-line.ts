/** What follows the program's name. Under `node -e` there is no such name. */
export const commandLine: string[] = process.argv.slice(process.execArgv.includes("-e") ? 1 : 2);
