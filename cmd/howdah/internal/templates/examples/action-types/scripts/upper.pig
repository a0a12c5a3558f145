lines = LOAD '$INPUT' AS (line:chararray);
loud = FOREACH lines GENERATE UPPER(line);
STORE loud INTO '$OUTPUT';
