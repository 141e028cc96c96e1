import type { Command } from 'commander';

/** The codes with which the packages refuse an option. Other messages may start with a file's name. */
const OPTION_CODES: readonly unknown[] = ['invalid-option', 'bad-option', 'bad-settings'];
/** The subject of "poolBytes is 1", or any name in camel case. */
const OPTION_NAME = /^\w+(?= is )|\b[a-z]+[A-Z]\w*/g;

/** A package names an option as a program would set it; whoever typed a command knows it by its flag. */
export function nameFlags({ code, message }: NodeJS.ErrnoException, program: Command): string {
  if (!OPTION_CODES.includes(code)) return message;
  const options = program.commands.flatMap((command) => command.options);
  return message.replace(
    OPTION_NAME,
    (name) => options.find((option) => option.attributeName() === name)?.long ?? name,
  );
}
