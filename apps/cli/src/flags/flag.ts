import { type Command, Option } from 'commander';
import { choice, type Parser } from './parsers.js';

/** A flag as data, so that it means the same in every command that takes it. */
export interface Flag {
  /** Such as `--queues <n>`. */
  spec: string;
  help: string;
  parse?: Parser<unknown>;
  /** For the help alone. An absent flag stays undefined, and the package that reads it supplies the default. */
  shownDefault?: string | number;
}

export interface FlagGroup {
  title: string;
  flags: readonly Flag[];
}

export function flag(spec: string, help: string, parse?: Parser<unknown>, shownDefault?: string | number): Flag {
  return { spec, help, parse, shownDefault };
}

/** A flag whose help ends with its choices. */
export function choiceFlag(spec: string, help: string, choices: readonly string[], shownDefault?: string): Flag {
  return flag(spec, [help, choices.join(', ')].filter(Boolean).join(': '), choice(choices), shownDefault);
}

/** The key under which commander stores the flag's value. */
export function keyOf({ spec }: Flag): string {
  return new Option(spec).attributeName();
}

export function addFlags(command: Command, ...groups: readonly FlagGroup[]): Command {
  for (const { title, flags } of groups) {
    for (const { spec, help, parse, shownDefault } of flags) {
      const option = new Option(spec, shownDefault === undefined ? help : `${help} (default: ${shownDefault})`);
      command.addOption((parse ? option.argParser(parse) : option).helpGroup(`${title}:`));
    }
  }
  return command;
}

/** The values that were given for the flags of these groups. */
export function valuesOf<T extends object>(values: object, ...groups: readonly FlagGroup[]): T {
  const keys = groups.flatMap(({ flags }) => flags.map(keyOf));
  return Object.fromEntries(Object.entries(values).filter(([key]) => keys.includes(key))) as T;
}

/** Some of a group's flags, for a command that has no use for the rest. */
export function pick({ flags }: FlagGroup, ...keys: string[]): Flag[] {
  return flags.filter((each) => keys.includes(keyOf(each)));
}
