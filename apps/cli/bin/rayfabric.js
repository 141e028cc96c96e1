#!/usr/bin/env node
// Committed rather than built, so that npm can link the command before the build has run.
import { main } from '@rayfabric/cli';

process.exitCode = await main(process.argv.slice(2));
