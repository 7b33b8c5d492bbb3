<clickhouse>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
  <users>
    <default>
      <password/>
      <networks><ip>127.0.0.1</ip></networks>
    </default>
    <apply>
      <password>s3cret</password>
      <networks><ip>127.0.0.1</ip></networks>
      <grants>
        <query>GRANT SELECT, INSERT, ALTER TABLE, TRUNCATE, CREATE TABLE, DROP TABLE, CREATE VIEW, DROP VIEW ON shop.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree, TABLE ENGINE ON Distributed</query>
        <query>GRANT SELECT ON system.clusters</query>
        <query>GRANT REMOTE, CREATE TEMPORARY TABLE ON *.*</query>
      </grants>
    </apply>
    <reader>
      <password/>
      <networks><ip>127.0.0.1</ip></networks>
      <grants><query>GRANT SELECT ON shop.*</query></grants>
    </reader>
  </users>
</clickhouse>
