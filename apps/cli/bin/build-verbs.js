#!/usr/bin/env node
import '@rayfabric/transport/build-verbs';
